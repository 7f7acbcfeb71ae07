"""The pages that set up an assignment, the class and who reviews whom."""
