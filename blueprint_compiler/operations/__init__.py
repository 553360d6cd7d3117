"""A deployment after its build: its plan, its drift and the repair of it, its credentials, and its end."""
