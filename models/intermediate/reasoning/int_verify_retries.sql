{{ config(per='question_id', guess={'calls': 0.02, 'input_tokens': 900, 'output_tokens': 100}) }}

{{ ask_again(
    'verify',
    ref('int_verify_replies'),
    unusable=stated_answer() ~ ' is null'
) }}
