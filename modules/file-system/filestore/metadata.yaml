spec:
  requirements:
    services:
    - file.googleapis.com
