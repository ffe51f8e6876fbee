/* The variants of the encoder workload. */
#pragma once

#include "launchtax.h"

void encoder_build_split(lt_job *job);
void encoder_build_fused(lt_job *job);
void encoder_build_cpu(lt_job *job);
