#pragma once
#include "control/cli/job_plan.h"
#include "control/node/embedded_cluster.h"

namespace pressfeed::control {

// What each command does once its arguments are understood. Each returns the exit status.

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;

int run_print(const PrintRequest& request, const ClusterOptions& cluster, bool json);
int run_producer(const ProducerOptions& options, const std::string& key_file);
int run_chart(const std::string& path);

}  // namespace pressfeed::control
