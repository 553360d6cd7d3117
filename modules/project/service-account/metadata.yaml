spec:
  requirements:
    services:
    - iam.googleapis.com
