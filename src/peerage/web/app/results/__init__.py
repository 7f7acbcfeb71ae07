"""The pages that show the grades: of the course, an assignment and a student."""
