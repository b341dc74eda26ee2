"""The review pages, used as a reviewer would: by keyboard, on a phone and without scripts."""

from playwright.sync_api import expect


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_queue_is_worked_through_by_keyboard(server, sign_in):
    texts = ["Thanks, all good.", "My parcel is a day late.", "Buy cheap pills.", "Hello there."]
    approved, corrected, rejected, skipped = [server.decide("desk", text) for text in texts]
    page = sign_in("/?decision=desk")
    expect(page.locator(".rows li")).to_have_count(4)
    press(page, "n")
    expect(page.locator(".input")).to_have_text(texts[0])
    press(page, "a")

    expect(page.get_by_role("status")).to_contain_text("Approved by night-shift")
    page.keyboard.type("3j1j" + ("" if "billing" in corrected["values"]["topics"] else "1"))
    page.keyboard.type("mRang them already.\n")
    expect(page.locator("#confirm")).to_have_text("Save correction")
    press(page, "a")
    press(page, "r")
    press(page, "n")
    expect(page.locator(".input")).to_have_text(texts[3])

    assert server.reread(approved)["action"] == approved["proposed"]
    assert server.reread(approved)["resolution"]["verdict"] == "approve"
    resolution = server.reread(corrected)["resolution"]
    assert (resolution["verdict"], resolution["action"]) == ("edit", "call back")
    assert (resolution["reviewer"], resolution["note"]) == ("night-shift", "Rang them already.")
    assert server.reread(rejected)["status"] == "rejected"
    assert server.reread(skipped)["status"] == "pending"

    press(page, "a")
    expect(page.get_by_text("Nothing to review.")).to_be_visible()
    press(page, "h")
    page.keyboard.type("/parcel")
    press(page, "Enter")
    expect(page.locator(".rows li")).to_have_count(1)
    page.keyboard.press("j")
    press(page, "Enter")
    expect(page.locator("blockquote")).to_have_text("Rang them already.")
    press(page, "o")
    expect(page.get_by_text("2 of 4 reviewed")).to_be_visible()


def test_a_route_is_changed_and_a_long_list_is_searched(server, sign_in):
    first, second = [server.decide("inbox", "Two loaves of rye, please.") for _ in range(2)]
    page = sign_in(f"/records/{first['id']}?decision=inbox")
    page.keyboard.type("1j/pet f\n")
    press(page, "a")
    assert server.reread(first)["resolution"]["values"] == {"route": "order", "aisle": "pet food"}
    page.keyboard.type("2j/We open at nine.\nSee you.")
    page.keyboard.press("Escape")
    press(page, "a")
    assert server.reread(second)["action"] == "We open at nine.\nSee you."


def test_markup_stays_text_and_pages_fit_a_dark_phone(server, sign_in):
    text = 'Please help <img src=x onerror="alert(1)"></p><script>alert(2)</script> ' + "w" * 200
    record = server.decide("inbox", text)
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    page = sign_in(f"/records/{record['id']}", **phone)
    expect(page.locator(".input")).to_have_text(text)
    for path in [f"/records/{record['id']}", "/", "/history", "/overview"]:
        page.goto(server.url + path)
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 25)"


def test_a_review_needs_no_script(server, sign_in):
    record = server.decide("inbox", "A bottle of red wine, please.")
    page = sign_in(f"/records/{record['id']}", java_script_enabled=False)
    page.locator("[name=route][value='0']").check()
    page.get_by_role("link", name="Show all 12 options").click()
    page.get_by_role("radio", name="toys").check()
    with page.expect_navigation():
        page.locator("[value=confirm]").click()
    assert server.reread(record)["action"] == "toys"
