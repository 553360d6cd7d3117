spec:
  requirements:
    services:
    - compute.googleapis.com
    - servicenetworking.googleapis.com
