#include "analysis/families.h"

#include <math.h>

/* Whether this parameter varies, and each size has one value of it, as each k has one lg_record. */
static bool follows_size(const Groups *groups, const char *name, const char *size) {
    FOR_EACH (a, *groups)
        FOR_EACH (b, *groups)
            if (text_equal(facts_get(&a->values, size), facts_get(&b->values, size)) &&
                !text_equal(facts_get(&a->values, name), facts_get(&b->values, name)))
                return false;
    return !groups_agree_on(groups, name);
}

static char *values_without(const Group *group, const Strings *names) {
    AUTO_STRINGS Strings parts = {0};
    FOR_EACH (value, group->values)
        if (strings_find(names, value->name) < 0)
            PUSH(parts, text_format("%s=%s", value->name, value->value));
    return strings_join(&parts, ",");
}

static Family *family_for(Survey *survey, const Group *group, const Strings *sizing) {
    AUTO_FREE char *name = values_without(group, sizing);
    FOR_EACH (family, survey->families)
        if (text_equal(family->name, name))
            return family;
    PUSH(survey->families, (Family){text_copy(name)});
    return LAST(survey->families);
}

/* A parameter that follows the size in the workload as a whole may still be fixed in this family. */
static void name_family(Family *family, const char *size) {
    const Group *first = family->members.items->group;
    strings_add(&family->sizing, size);
    FOR_EACH (member, family->members)
        FOR_EACH (value, member->group->values)
            if (!text_equal(value->value, facts_get(&first->values, value->name)))
                strings_intern(&family->sizing, value->name);
    text_replace(&family->name, values_without(first, &family->sizing));
}

ORDER_BY(compare_members, Member, size)

Survey survey_of(const Results *results, const WorkloadRow *workload) {
    Survey survey = {workload, groups_of(results, workload)};
    if (!workload || !survey.groups.count)
        return survey;
    AUTO_STRINGS Strings sizing = {0};
    strings_add(&sizing, workload->size_parameter);
    FOR_EACH (value, survey.groups.items[0].values)
        if (follows_size(&survey.groups, value->name, workload->size_parameter))
            strings_add(&sizing, value->name);
    FOR_EACH (group, survey.groups) {
        Family *family = family_for(&survey, group, &sizing);
        double size = strtod(facts_get(&group->values, workload->size_parameter), NULL);
        PUSH(family->members, (Member){isfinite(size) ? size : 0, group});
        family->cases += group->cases.count;
    }
    FOR_EACH (family, survey.families) {
        SORT(family->members, compare_members);
        name_family(family, workload->size_parameter);
        if (!survey.featured || family->cases >= survey.featured->cases)
            survey.featured = family;
    }
    return survey;
}

void survey_free(Survey *survey) {
    FOR_EACH (family, survey->families) {
        free(family->name);
        strings_free(&family->sizing);
        free(family->members.items);
    }
    free(survey->families.items);
    groups_free(&survey->groups);
}

long member_case(const Results *results, const Member *member, long like) {
    return like < 0 ? -1
                    : group_find(results, member->group, results->cases.items[like].variant,
                                 case_strategy(&results->cases.items[like]));
}

Contenders contenders_of(const Results *results, const Family *family) {
    Contenders contenders = {0};
    FOR_EACH (member, family->members) {
        FOR_EACH (case_row, member->group->cases) {
            bool known = false;
            FOR_EACH (contender, contenders)
                known = known || member_case(results, member, *contender) == *case_row;
            if (!known)
                PUSH(contenders, *case_row);
        }
    }
    return contenders;
}

static void add_crossovers(Crossovers *crossovers, const Results *results, const Family *family, long a, long b) {
    const Member *last_clear = NULL;
    double last_lead = 0;
    FOR_EACH (member, family->members) {
        Estimate gain = speedup(results, member_case(results, member, b), member_case(results, member, a));
        if (!clearly_differs(gain))
            continue;
        double lead = log(gain.centre);
        if (lead * last_lead < 0)
            PUSH(*crossovers,
                 (Crossover){lead < 0 ? a : b, lead < 0 ? b : a, last_clear, member, last_lead / (last_lead - lead)});
        last_clear = member;
        last_lead = lead;
    }
}

static bool ever_fastest(const Results *results, const Family *family, long like) {
    FOR_EACH (member, family->members)
        if (member_case(results, member, like) == group_fastest(results, member->group, NULL, -1))
            return true;
    return false;
}

Crossovers crossovers_of(const Results *results, const Family *family, const Contenders *contenders, long baseline) {
    Crossovers crossovers = {0};
    AUTO_FREE Contenders leaders = {0};
    FOR_EACH (contender, *contenders) {
        if (*contender == baseline)
            continue;
        add_crossovers(&crossovers, results, family, *contender, baseline);
        if (!ever_fastest(results, family, *contender))
            continue;
        FOR_EACH (leader, leaders)
            add_crossovers(&crossovers, results, family, *leader, *contender);
        PUSH(leaders, *contender);
    }
    return crossovers;
}
