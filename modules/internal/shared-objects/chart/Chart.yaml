apiVersion: v2
name: shared-objects
description: Installs objects unless another release asked for the same ones first.
version: 1.0.0
