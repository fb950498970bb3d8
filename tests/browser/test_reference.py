from playwright.sync_api import expect


def test_the_reference_loads_from_this_server_alone_and_calls_it(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/docs")
    page.get_by_role("link", name="monitoring").click()
    page.get_by_text("Get the API's version").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"api_version": "1.1.0"')
    assert requested and all(url.startswith((server.url, "data:")) for url in requested)
