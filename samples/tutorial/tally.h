// tally.h
#pragma once

void tally_add(int value);
void tally_add_all(const int *values, int count);
long tally_total();
