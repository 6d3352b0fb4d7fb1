"""An adapter for each shipped kind of experiment, which joins its model, its checks and its report sections."""
