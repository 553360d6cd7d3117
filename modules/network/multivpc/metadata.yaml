spec:
  requirements:
    services:
    - compute.googleapis.com
