"""The report's sections. Each draws what the views and analyses give it, and computes no statistic."""
