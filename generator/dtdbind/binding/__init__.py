"""From a schema and its settings to a `BindingPlan`. Every decision is made here."""
