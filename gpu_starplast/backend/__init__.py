"""The few operations that have one implementation per engine, and the choice of engine."""
