{{ config(per='question_id', guess={'calls': 0.02, 'input_tokens': 550, 'output_tokens': 600}) }}

{{ ask_again(
    'generate',
    ref('int_generate_replies'),
    max_tokens=var('chain_max_tokens'),
    unusable=(
        'split_conclusion(reply.content).conclusion is null' if var('check_conclusion')
        else "reply.content = ''"
    ),
    temperature=var('attempt_temperature') if attempt > 1 else none,
    sample=attempt - 1
) }}
