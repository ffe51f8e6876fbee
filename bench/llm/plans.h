/* The builders of the language model's variants. */
#pragma once

#include "launchtax.h"
#include "llm/model.h"

/* From the job's parameters. It fails the job if they do not go together. */
LlmModel llm_model_of(lt_job *job);

void llm_build_cublas(lt_job *job);
void llm_build_split(lt_job *job);
void llm_build_cooperative(lt_job *job);
void llm_build_fused(lt_job *job);
