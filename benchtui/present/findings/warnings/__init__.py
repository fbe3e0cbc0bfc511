"""The warnings that come with a chart and the items behind them."""
