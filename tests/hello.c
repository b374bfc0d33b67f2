/* Sends each argument to the core as a request, then a null one, and prints the answers. */
#include <stdio.h>
#include <string.h>

#include "invaract.h"

static void ask(const char *request) {
  char *answer = invaract_dispatch((const uint8_t *)request, request ? strlen(request) : 0);
  puts(answer);
  invaract_free(answer);
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) {
    ask(arguments[i]);
  }
  ask(NULL);
  invaract_free(NULL);
  return 0;
}
