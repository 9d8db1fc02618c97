/* spargo's C interface, for C99 and later. See docs/c.md.
 *
 * A call that can fail gives a status, and spargo_message() then says why. It leaves its handles as they
 * were. Each handle is freed on its own, in any order. No call keeps a pointer to the caller's memory. */

#ifndef SPARGO_H
#define SPARGO_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SPARGO_OK,
  SPARGO_NOT_CONVERGED, /* x and the reports are filled in all the same. */
  SPARGO_SINGULAR,      /* The factors found no solution. */
  SPARGO_OUT_OF_MEMORY,
  SPARGO_ERROR /* A bad argument, or a device that failed. */
} spargo_status;

/* Of this thread's latest call that gave another status than SPARGO_OK. It lasts until the next such call. */
const char* spargo_message(void);
const char* spargo_version(void);

/* ---- Arrays */

/* A complex number is its real part and then its imaginary part. */
typedef enum {
  SPARGO_DOUBLE,
  SPARGO_FLOAT,
  SPARGO_COMPLEX_DOUBLE,
  SPARGO_COMPLEX_FLOAT,
  SPARGO_INT32,
  SPARGO_INT64
} spargo_type;

/* The caller's memory: contiguous columns, one after the other. */
typedef struct {
  const void* data; /* A call writes to it only where it is a result. */
  int64_t rows, columns;
  spargo_type type;
  int on_device; /* If not 0, it is memory of the matrix's CUDA device. */
} spargo_array;

spargo_array spargo_vector(spargo_type type, const void* data, int64_t size);
spargo_array spargo_columns(spargo_type type, const void* data, int64_t rows, int64_t columns);
spargo_array spargo_on_device(spargo_array array);

/* ---- Devices */

typedef struct spargo_device spargo_device;

/* "cpu", "cuda", "cuda:1", "opencl" or "auto". */
spargo_status spargo_device_open(const char* name, spargo_device** device);
/* A CUDA device whose work follows that on the caller's cudaStream_t. NULL is the default stream. */
spargo_status spargo_device_open_on_stream(const char* name, void* stream, spargo_device** device);
const char* spargo_device_name(const spargo_device* device);
void spargo_device_free(spargo_device* device);

/* ---- Matrices */

typedef struct spargo_matrix spargo_matrix;

/* The two index arrays are the offsets and the indices; for COO, the rows and the columns. */
typedef enum { SPARGO_CSR, SPARGO_CSC, SPARGO_COO } spargo_format;

/* With one triangle, an entry in the other is refused. For real values, symmetric and Hermitian are the same.
 */
typedef enum {
  SPARGO_WHOLE,
  SPARGO_SYMMETRIC_LOWER,
  SPARGO_SYMMETRIC_UPPER,
  SPARGO_HERMITIAN_LOWER,
  SPARGO_HERMITIAN_UPPER
} spargo_stored;

typedef struct {
  int64_t rows, columns;
  spargo_format format;
  spargo_stored stored;
  int base; /* 0, or 1 where indices and offsets count from 1. */
} spargo_layout;

typedef enum { SPARGO_PLAIN, SPARGO_TRANSPOSED, SPARGO_ADJOINT } spargo_mode;

/* Entries may come in any order, and repeats add up. A null device is "auto". */
spargo_status spargo_matrix_create(const spargo_device* device, spargo_layout layout, spargo_array first,
                                   spargo_array second, spargo_array values, spargo_matrix** matrix);
/* In the same order and type. Solvers and factors keep the old ones until they are updated. */
spargo_status spargo_matrix_set_values(spargo_matrix* matrix, spargo_array values);
/* y = A x. */
spargo_status spargo_matrix_multiply(const spargo_matrix* matrix, spargo_mode mode, spargo_array x,
                                     spargo_array y);
void spargo_matrix_free(spargo_matrix* matrix);

/* ---- Options, by the names of docs/reference/options.md. Where a call takes options, NULL gives the
 * defaults. */

typedef struct spargo_options spargo_options;

spargo_status spargo_options_create(spargo_options** options);
/* For a choice, such as "precond". */
spargo_status spargo_options_set_string(spargo_options* options, const char* name, const char* value);
/* For a number, a whole number, or a flag as 0 or 1. */
spargo_status spargo_options_set_number(spargo_options* options, const char* name, double value);
/* For columns, such as "amg.coordinates", or for a list of whole numbers. It is on the host. */
spargo_status spargo_options_set_array(spargo_options* options, const char* name, spargo_array value);
spargo_status spargo_options_set_matrix(spargo_options* options, const char* name,
                                        const spargo_matrix* value);
/* From one object, such as {"precond": "amg", "amg": {"steps": 1}}. The other options stay. */
spargo_status spargo_options_set_json(spargo_options* options, const char* json);
void spargo_options_free(spargo_options* options);

/* ---- Solvers. Many threads may solve with one at once. */

typedef struct spargo_solver spargo_solver;

/* Why a solve ended, as Reason in docs/reference/cpp.md. */
typedef enum {
  SPARGO_REASON_CONVERGED,
  SPARGO_REASON_MAX_ITERS,
  SPARGO_REASON_STAGNATED,
  SPARGO_REASON_INDEFINITE,
  SPARGO_REASON_BREAKDOWN,
  SPARGO_REASON_DIVERGED,
  SPARGO_REASON_ZERO_PIVOT,
  SPARGO_REASON_STOPPED,
  SPARGO_REASON_TOO_LARGE,
  SPARGO_REASON_INCONSISTENT,
  SPARGO_REASON_NOT_FINITE
} spargo_reason;

typedef struct {
  int64_t iterations;
  double residual, relative_residual; /* Recomputed for the x that was returned. */
  double setup_seconds, solve_seconds;
  spargo_reason reason;
  char method[16], precond[16]; /* What was really used. */
} spargo_report;

typedef enum { SPARGO_FROM_ZERO, SPARGO_FROM_X } spargo_start;

/* What an update keeps: what depends on the pattern alone, nothing, or even the old preconditioner. */
typedef enum { SPARGO_REUSE_STRUCTURE, SPARGO_REUSE_NOTHING, SPARGO_REUSE_EVERYTHING } spargo_reuse;

spargo_status spargo_solver_create(const spargo_matrix* matrix, const spargo_options* options,
                                   spargo_solver** solver);
/* For new values on the same pattern, or on a part of it. */
spargo_status spargo_solver_update(spargo_solver* solver, const spargo_matrix* matrix, spargo_reuse reuse);
/* For each column of b, which may be x itself. `reports` is NULL, or has room for one for each column. */
spargo_status spargo_solver_solve(const spargo_solver* solver, spargo_mode mode, spargo_start start,
                                  spargo_array b, spargo_array x, spargo_report* reports);
void spargo_solver_free(spargo_solver* solver);

/* ---- Cholesky, LDL or LU factors. They take the options of the group "direct". */

typedef struct spargo_factors spargo_factors;

spargo_status spargo_factors_create(const spargo_matrix* matrix, const spargo_options* options,
                                    spargo_factors** factors);
/* For new values on the same pattern, with no new analysis. */
spargo_status spargo_factors_update(spargo_factors* factors, const spargo_matrix* matrix);
/* It is refined. b may be x itself. */
spargo_status spargo_factors_solve(const spargo_factors* factors, spargo_mode mode, spargo_array b,
                                   spargo_array x);
/* The determinant is (sign[0] + i sign[1]) exp(log_abs). */
spargo_status spargo_factors_slogdet(const spargo_factors* factors, double sign[2], double* log_abs);
/* The numbers of a Hermitian matrix's positive, negative and zero eigenvalues. */
spargo_status spargo_factors_inertia(const spargo_factors* factors, int64_t counts[3]);
void spargo_factors_free(spargo_factors* factors);

/* ---- Batches of small systems on a matrix's pattern. They take method, precond, rtol, atol and max_iters.
 */

typedef struct spargo_batch spargo_batch;

/* Each of the three is NULL, or has room on the host for one item for each system. */
typedef struct {
  spargo_reason* reason;
  int32_t* iterations;
  double* relative_residual;
} spargo_batch_reports;

spargo_status spargo_batch_create(const spargo_matrix* matrix, const spargo_options* options,
                                  spargo_batch** batch);
/* Factors each system, and keeps that. `values` has a column for each, in the order of the matrix's own. */
spargo_status spargo_batch_update(spargo_batch* batch, spargo_array values);
/* b and x have a column for each system. With null `values` it takes those of the update. A system fails
 * alone. */
spargo_status spargo_batch_solve(const spargo_batch* batch, spargo_mode mode, const spargo_array* values,
                                 spargo_array b, spargo_array x, const spargo_batch_reports* reports);
void spargo_batch_free(spargo_batch* batch);

#ifdef __cplusplus
}
#endif

#endif
