"""From a method's estimate to a result: promises, holds, explanations and summaries."""
