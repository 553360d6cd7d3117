spec:
  requirements:
    services:
    - lustre.googleapis.com
