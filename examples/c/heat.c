/* Heat in a rod, by implicit steps. The matrix is stored as its lower triangle, and changes with the step. */
#include <spargo.h>

#include <stdio.h>
#include <stdlib.h>

enum { cells = 1000, entries = 2 * cells - 1 };

static void check(spargo_status status) {
  if (status == SPARGO_OK) return;
  fprintf(stderr, "%s\n", spargo_message());
  exit(1);
}

/* Of I + step K, with insulated ends. */
static void fill_values(double step, double* values) {
  const double conductance = step * cells * cells;
  for (int i = 0; i < cells; ++i) {
    if (i > 0) values[2 * i - 1] = -conductance;
    values[2 * i] = 1 + conductance * ((i > 0) + (i < cells - 1));
  }
}

int main(void) {
  static int32_t offsets[cells + 1], columns[entries];
  static double values[entries], temperature[cells];
  for (int i = 0; i < cells; ++i) {
    if (i > 0) columns[2 * i - 1] = i - 1;
    columns[2 * i] = i;
    offsets[i + 1] = 2 * i + 1;
    temperature[i] = i < cells / 4 ? 100 : 0;
  }
  fill_values(1e-4, values);

  spargo_device* cpu;
  spargo_matrix* A;
  spargo_options* options;
  spargo_solver* solver;
  const spargo_layout layout = {.rows = cells, .columns = cells, .stored = SPARGO_SYMMETRIC_LOWER};
  const spargo_array stored = spargo_vector(SPARGO_DOUBLE, values, entries);
  check(spargo_device_open("cpu", &cpu));
  check(spargo_matrix_create(cpu, layout, spargo_vector(SPARGO_INT32, offsets, cells + 1),
                             spargo_vector(SPARGO_INT32, columns, entries), stored, &A));
  check(spargo_options_create(&options));
  check(spargo_options_set_number(options, "rtol", 1e-9));
  check(spargo_solver_create(A, options, &solver));

  const spargo_array x = spargo_vector(SPARGO_DOUBLE, temperature, cells);
  for (int step = 1; step <= 15; ++step) {
    spargo_report report;
    check(spargo_solver_solve(solver, SPARGO_PLAIN, SPARGO_FROM_X, x, x, &report));
    printf("step %d by %s: %.3f at the warm end\n", step, report.method, temperature[0]);
    fill_values(1e-4 * (1 << step), values);
    check(spargo_matrix_set_values(A, stored));
    check(spargo_solver_update(solver, A, SPARGO_REUSE_STRUCTURE));
  }

  spargo_solver_free(solver);
  spargo_options_free(options);
  spargo_matrix_free(A);
  spargo_device_free(cpu);
  return temperature[0] > 25 && temperature[0] < 25.1 ? 0 : 1; /* The heat has spread evenly. */
}
