"""From a model to the steps of a proof."""
