"""One stack form for each group, two printers (CDKTF and HCL), and the writer of the deployment folder.

`construct.py` alone imports CDKTF, which starts Node.
"""
