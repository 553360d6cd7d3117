spec:
  requirements:
    services: []
