/* The pressfeed driver API: reads a job's rows, in order and without a copy, from a ring in shared memory.
 *
 * Build with `pkg-config --cflags --libs pressfeed-driver`. The driver runs on the host and as the user of
 * `pressfeed print --ring NAME`. One thread at a time may use a pf_ring; any thread may read its rows.
 * A timeout is in microseconds: 0 does not wait, and PF_FOREVER has no limit. */
#ifndef PRESSFEED_DRIVER_H
#define PRESSFEED_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PF_MAX_INKS 16
#define PF_FOREVER (-1)
#define PF_WHOLE_BAND 0

typedef struct pf_ring pf_ring;

typedef enum pf_status {
    PF_OK = 0,
    PF_END_OF_JOB = 1, /* Every row has been read, and pressfeed has been told so. */
    PF_TIMEOUT = 2,    /* Nothing has changed; call again. */
    PF_FAILED = 3      /* The job failed, was cancelled, or pressfeed died. pf_error() says which. */
} pf_status;

typedef struct pf_job_info {
    uint64_t bytes;
    uint32_t pages;
    uint32_t inks;
    const char* ink_names[PF_MAX_INKS]; /* Valid until pf_detach(). */
    uint32_t ink_bits[PF_MAX_INKS];
} pf_job_info;

typedef struct pf_page_info {
    uint32_t width; /* In pixels. */
    uint32_t height;
    double x_dpi;
    double y_dpi;
    size_t row_bytes[PF_MAX_INKS];
} pf_page_info;

/* In each plane the rows follow each other without gaps. A row holds a drop code for each pixel, the first
 * in the top bits, and is zero-padded to a byte, unless the printer file asks for another padding, word
 * order or polarity. Pages and rows count from 0. */
typedef struct pf_rows {
    uint32_t page;
    uint32_t first_row;
    uint32_t count;
    uint32_t end_of_page; /* 1 if the page's last row is among them. */
    int64_t arrived_ns;   /* When they reached the ring, on CLOCK_MONOTONIC. */
    const uint8_t* planes[PF_MAX_INKS];
} pf_rows;

typedef struct pf_fill_level {
    uint32_t bands; /* That are there without a gap, the one being read included. */
    uint32_t depth; /* How many the ring holds. It may grow. */
} pf_fill_level;

/* Waits for a job on the ring `name` and becomes its one reader. Sets *ring to NULL unless it succeeds.
 * A job that is there gets 50 ms to answer, however short the timeout. */
pf_status pf_attach(const char* name, int64_t timeout_us, pf_ring** ring);
/* Frees the ring. Before PF_END_OF_JOB, this fails the job, as does the driver's death. Takes NULL. */
void pf_detach(pf_ring* ring);

void pf_job(const pf_ring* ring, pf_job_info* job);
/* PF_FAILED if there is no such page. */
pf_status pf_page(const pf_ring* ring, uint32_t page, pf_page_info* info);
void pf_fill(const pf_ring* ring, pf_fill_level* level);

/* Waits until the ring is full or holds the rest of the job. Call it before starting the paper. */
pf_status pf_wait_until_full(pf_ring* ring, int64_t timeout_us);
/* Gives back the rows of the last call and gets the next: at most `max_rows`, or PF_WHOLE_BAND for as many
 * as lie together. They are valid until the next pf_read() or pf_detach(). */
pf_status pf_read(pf_ring* ring, uint32_t max_rows, int64_t timeout_us, pf_rows* rows);

/* Fails the job. pressfeed shows `reason` to its user. */
void pf_fail(pf_ring* ring, const char* reason);
/* Fails the job because a row was due and had not arrived. */
void pf_report_underrun(pf_ring* ring, uint32_t page, uint32_t row);

/* Why this thread's last call returned PF_FAILED. Valid until its next call. */
const char* pf_error(void);

#ifdef __cplusplus
}
#endif

#endif
