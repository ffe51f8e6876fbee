#pragma once

#include "launchtax.h"

void empty_build(lt_job *job);
