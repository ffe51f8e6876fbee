/* The variants of the encoder workload. */
#pragma once

#include "encoder/record.h"
#include "launchtax.h"

void encoder_build_split(lt_job *job);
void encoder_build_cooperative(lt_job *job);
void encoder_build_fused(lt_job *job);
void encoder_build_pipelined(lt_job *job);
void encoder_build_cpu(lt_job *job);

/* Adds the lane of `split` for one record, between these pinned buffers. */
void encoder_plan_record(lt_job *job, int k, int lg_record, const RecordInput *input, RecordOutput *output);
