"""Made-up photos for trying the product."""
