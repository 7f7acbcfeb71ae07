"""What the app knows of the course while it runs. Nothing here sees a request."""
