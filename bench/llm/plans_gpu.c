/* The variants that use our own products. */
#include "llm/plans.h"
#include "llm/round.h"

void llm_build_split(lt_job *job) {
    static const LlmPhase of_layer[LLM_LAYER_PHASES] = {LLM_QKV, LLM_ATTENTION, LLM_OUTPUT, LLM_GATE_UP, LLM_DOWN};
    const LlmRound *round = llm_prepare_round(job, false);
    if (!round)
        return;
    const LlmModel *model = &round->decoder.model;
    llm_add_split_phase(job, round, LLM_CHOICE, (LlmPlace){0, 0});
    for (int token = 0; token < model->tokens; token++) {
        for (int layer = 0; layer < model->layers; layer++)
            for (int i = 0; i < LLM_LAYER_PHASES; i++)
                llm_add_split_phase(job, round, of_layer[i], (LlmPlace){token, layer});
        llm_add_split_phase(job, round, LLM_HEAD, (LlmPlace){token, 0});
        llm_add_split_phase(job, round, LLM_CHOICE, (LlmPlace){token + 1, 0});
    }
}

void llm_build_cooperative(lt_job *job) {
    const LlmRound *round = llm_prepare_round(job, false);
    if (round)
        llm_add_cooperative(job, &round->decoder, llm_round_room(&round->decoder, round->shared_bytes));
}

/* The fill gives every value a tag that no first use has. */
void llm_build_fused(lt_job *job) {
    const LlmRound *round = llm_prepare_round(job, false);
    if (!round)
        return;
    lt_add_fill(job, round->decoder.input, 0xff, round->decoder.exchange_bytes);
    llm_add_fused(job, &round->decoder, llm_round_room(&round->decoder, round->shared_bytes));
}
