"""Mean riders a day, from the tables that operators publish."""
