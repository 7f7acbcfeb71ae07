"""What all pages share, from the form that comes in to the page that goes out."""
