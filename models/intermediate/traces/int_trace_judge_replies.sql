{{ config(
    per='question_id', needs_llm=false, guess={'calls': 0.05, 'input_tokens': 500, 'output_tokens': 40}
) }}

{{ judge('select question_id, model, sample_number, candidate from ' ~ ref('int_trace_answers')) }}
