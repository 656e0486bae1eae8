"""The league's web pages."""
