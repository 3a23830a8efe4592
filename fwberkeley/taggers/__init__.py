"""The paper's three ways to find function-word phrases: rules, a CRF and a CNN."""
