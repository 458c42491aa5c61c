/* A whole driver. It counts the bytes that carry ink, where a real one would send rows to the heads.
 *
 *     cc example.c $(pkg-config --cflags --libs pressfeed-driver) -o driver
 *     ./driver press1 &  pressfeed print photo.jpg --ring press1
 */
#include <inttypes.h>
#include <pressfeed_driver.h>
#include <stdio.h>

int main(int argc, char** argv) {
    pf_ring* ring = NULL;
    if (argc != 2) {
        fputs("usage: driver RING\n", stderr);
        return 2;
    }
    pf_status status = pf_attach(argv[1], PF_FOREVER, &ring);
    if (status == PF_OK) status = pf_wait_until_full(ring, PF_FOREVER);

    pf_job_info job;
    pf_page_info page = {0};
    pf_rows rows;
    uint64_t inked = 0;
    while (status == PF_OK && (status = pf_read(ring, PF_WHOLE_BAND, PF_FOREVER, &rows)) == PF_OK) {
        pf_job(ring, &job);
        if (rows.first_row == 0) pf_page(ring, rows.page, &page);
        for (uint32_t ink = 0; ink < job.inks; ++ink) {
            for (size_t i = 0; i < rows.count * page.row_bytes[ink]; ++i) inked += rows.planes[ink][i] != 0;
        }
        if (rows.end_of_page) {
            printf("page %" PRIu32 ": %" PRIu32 " x %" PRIu32 ", %" PRIu64 " bytes with ink\n", rows.page + 1,
                   page.width, page.height, inked);
            inked = 0;
        }
    }
    if (status == PF_FAILED) fprintf(stderr, "%s\n", pf_error());
    pf_detach(ring);
    return status == PF_END_OF_JOB ? 0 : 1;
}
