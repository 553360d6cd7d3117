"""JobSets, container images and the Kubernetes client. Import the module that you need: several are slow to load."""
