{{ config(
    per='question_id', needs_llm=false, guess={'calls': 0.005, 'input_tokens': 500, 'output_tokens': 40}
) }}

{{ judge_again(ref('int_judge_replies')) }}
