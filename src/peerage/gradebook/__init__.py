"""What each student gets: their grades, the record of releases, and the files to upload."""
