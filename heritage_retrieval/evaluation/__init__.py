"""Scoring a collection: reports, receipts and the leave-out trials behind them."""
