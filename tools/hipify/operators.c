#include "unit.h"
void port_vector_operators(struct unit *unit)
{
    (void)unit;
}
