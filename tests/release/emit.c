/* The smallest user of an installed libusagelog. */
#include "usage_events.h"

int main(void)
{
    return (int)TTNN_VISUALIZER_VIEW_OPENED(TTNN_VISUALIZER_VIEW_OPENED_VIEW_GRAPH);
}
