"""What a curator looks at and decides: the audit, the review queue and what is published."""
