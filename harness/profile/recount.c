#include "profile/recount.h"

#include "profile/source/from.h"
#include "profile/stored.h"
#include "store/reader.h"

bool profile_recount(const char *path, Results *results, Error *error) {
    if (!is_profile(results) || text_equal(facts_get(&results->run, COUNTING_FACT), COUNTING_RULES))
        return true;
    AUTO(analysis_free) Analysis analysis;
    if (!analyse_file(&(FromSettings){path}, &analysis, error))
        return false;
    Results stored = *results;
    *results = analysis.results;
    analysis.results = stored;
    strings_add(&results->notes, "it is from another release, so its steps and waits were counted again");
    return true;
}
