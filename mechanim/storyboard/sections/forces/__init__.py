"""The section Forces: a free-body diagram for each body, and the steps that build it."""
