"""The TypeSafe, OpenAI and Ollama SDKs, with nothing changed but the base URL and key."""

import base64

import httpx2
import ollama
import openai
import pytest
import typesafe_sdk as ts
from samples import samples

TEXT = "I was charged twice for one order and I want my money back today."
GREEK = "Με χρεώσατε δύο φορές για μία παραγγελία και θέλω τα χρήματά μου πίσω."
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
LEVELS = ["The sender is calm.", "The sender is annoyed.", "The sender is furious."]
REFUND = {"refund": {"type": "noul", "instructions": "Does the sender ask for a refund?"}}
QUESTIONS = REFUND | {
    "weather": {
        "type": "noul",
        "instructions": "Is it about the weather?",
        "criteria": {"true": "It is about the weather.", "false": "It is about something else."},
    },
    "team": {
        "type": "choice",
        "instructions": {"question": "What is the message about?"},
        "criteria": {"hiring": None, "billing": None, "outage": "The site is down."},
    },
    "mood": {"type": "score", "instructions": "How upset is the sender?", "criteria": LEVELS},
}
PREDICATE = {"type": "predicate", "instructions": "Does the sender ask for a refund?"}


def system_one_question(sample):
    criteria = sample.options or sample.levels
    question = {"type": sample.kind, "instructions": sample.instructions}
    return {"q": question | ({"criteria": criteria} if criteria else {})}


def check_system_one(response):
    answers = response.answers
    assert response.model == "local"
    assert response.usage.input_tokens > 0
    assert answers["refund"].noul > 0.5 > answers["weather"].noul
    assert answers["team"].choice == "billing"
    assert list(answers["mood"].legend.values()) == LEVELS


def check_distribution(probabilities, sample):
    assert len(probabilities) == len(sample.options or sample.levels)
    assert sum(round(p * 10**6) for p in probabilities) == 10**6


@pytest.fixture(scope="module")
def typesafe():
    # The SDK waits 10 s and then asks again, which a busy machine should not turn into a failure.
    with ts.TypeSafeClient(timeout=120) as client:
        yield client


@pytest.fixture(scope="module")
def oai():
    # This SDK checks nothing in a response unless it is told to.
    with openai.OpenAI(_strict_response_validation=True) as client:
        yield client


@pytest.mark.parametrize(
    "state",
    [TEXT, {"subject": "Order 12", "body": TEXT}, [{"role": "user", "content": TEXT}]],
    ids=["text", "object", "conversation"],
)
def test_typesafe_answers(typesafe, state):
    response = typesafe.system_one(state, QUESTIONS)
    check_system_one(response)
    assert response.request_id.startswith("req_")


def test_typesafe_compresses_a_long_request():
    sent = []
    http = httpx2.Client(event_hooks={"request": [sent.append]})
    with ts.TypeSafeClient(http_client=http, timeout=120) as client:
        response = client.system_one("We opened the shop at nine as usual. " * 30 + TEXT, REFUND)
    assert sent[0].headers["content-encoding"] == "zstd"
    assert response.answers["refund"].noul > 0.5


def test_typesafe_errors(typesafe):
    with pytest.raises(ts.TypeSafeUnprocessableEntityError, match="English"):
        typesafe.system_one(GREEK, REFUND)
    with pytest.raises(ts.TypeSafeUnprocessableEntityError, match="images are not supported"):
        typesafe.system_one({"photo": ts.Image(PIXEL)}, REFUND)
    with pytest.raises(ts.TypeSafeUnprocessableEntityError, match="box"):
        typesafe.system_one(TEXT, {"where": ts.Box(instructions="Where is the price?")})
    with pytest.raises(ts.TypeSafeBadRequestError, match="did you mean `local`"):
        typesafe.system_one(TEXT, REFUND, model="locl")
    with pytest.raises(ts.TypeSafeBadRequestError, match="tokens"):
        typesafe.system_one(TEXT * 10_000, REFUND)
    with pytest.raises(ts.TypeSafeAuthenticationError, match="keys file"):
        ts.TypeSafeClient(api_key="wrong").system_one(TEXT, REFUND)


def test_one_model_list_suits_both_sdks(typesafe, oai):
    names = [model.name for model in typesafe.models.list().models]
    assert names == [model.id for model in oai.models.list()]
    assert {"local", "jev-latest", "gpt-6-luna"} <= set(names)


@pytest.mark.parametrize(
    "given",
    [
        TEXT,
        [
            {"role": "assistant", "content": "How can I help?"},
            {"role": "user", "content": [{"type": "input_text", "text": TEXT}]},
        ],
        [{"role": "user", "content": [{"type": "input_json", "data": {"body": TEXT}}]}],
    ],
    ids=["text", "conversation", "json"],
)
def test_openai_answers(oai, given):
    choices = [
        {"value": True, "description": "It is about a payment."},
        {"value": False, "description": "It is about a job."},
    ]
    decision = oai.decisions.create(
        model="gpt-6-luna",
        input=given,
        questions=[
            PREDICATE | {"name": "refund"},
            {"type": "choice", "instructions": "Is it about a payment?", "choices": choices},
            {"type": "score", "instructions": "", "levels": [{"label": x} for x in LEVELS]},
        ],
    )
    refund, payment, mood = decision.answers
    assert decision.model == "local"
    assert decision._request_id.startswith("req_")
    assert (refund.name, payment.name) == ("refund", None)
    assert refund.probability > 0.5
    assert payment.choice is True
    assert [level.label for level in mood.probabilities] == LEVELS


def test_openai_refusal_and_errors(oai):
    def create(client=oai, **changes):
        given = {"model": "gpt-6-luna", "input": TEXT, "questions": [PREDICATE]}
        return client.decisions.create(**given | changes)

    assert create(input=GREEK).answers[0].type == "refusal"
    url = "data:image/png;base64," + base64.b64encode(PIXEL).decode()
    with pytest.raises(openai.BadRequestError, match="images are not supported"):
        create(input=[{"role": "user", "content": [{"type": "input_image", "image_url": url}]}])
    with pytest.raises(openai.BadRequestError) as error:
        create(questions=[{"type": "score", "instructions": "", "levels": []}])
    assert error.value.param == "questions[0].levels"
    with pytest.raises(openai.BadRequestError) as error:
        create(input=TEXT * 10_000)
    assert error.value.code == "context_length_exceeded"
    with pytest.raises(openai.APIStatusError, match="over the limit") as error:
        create(input=TEXT * 150_000)
    assert error.value.status_code == 413
    with pytest.raises(openai.NotFoundError) as error:
        create(model="gpt-0")
    assert error.value.code == "model_not_found"
    with pytest.raises(openai.AuthenticationError):
        create(oai.with_options(api_key="wrong"))


def test_ollama_answers_and_errors():
    client = ollama.Client()
    check_system_one(client.systemone("nimble", TEXT, QUESTIONS, keep_alive="5m"))
    with pytest.raises(ollama.ResponseError, match="images are not supported"):
        client.systemone("nimble", TEXT, REFUND, images=[PIXEL])


def test_varied_requests_through_typesafe_and_ollama(typesafe):
    client = ollama.Client()
    for name, ask in [
        ("typesafe", typesafe.system_one),
        ("ollama", lambda *request: client.systemone("nimble", *request)),
    ]:
        for sample in samples(name, 50):
            answer = ask(sample.text, system_one_question(sample)).answers["q"]
            assert answer.type == sample.kind
            if sample.kind != "noul":
                check_distribution(answer.probabilities.values(), sample)


def test_varied_requests_through_openai(oai):
    for sample in samples("openai", 50):
        question = {"type": sample.kind, "instructions": sample.instructions}
        if sample.kind == "noul":
            question["type"] = "predicate"
        elif sample.kind == "choice":
            question["choices"] = [
                {"value": key} | ({"description": words} if words else {})
                for key, words in sample.options.items()
            ]
        else:
            question["levels"] = [{"label": level} for level in sample.levels]
        decision = oai.decisions.create(model="local", input=sample.text, questions=[question])
        (answer,) = decision.answers
        assert answer.type == question["type"]
        if sample.kind != "noul":
            check_distribution([each.probability for each in answer.probabilities], sample)
