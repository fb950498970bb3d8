from playwright.sync_api import expect


def test_a_folder_is_sent_again_and_what_has_left_it_is_retired(page, server, tmp_path):
    (folder := tmp_path / "studio").joinpath(".git").mkdir(parents=True)
    for name in ("kiln.md", "logo.png", ".git/a", ".git/b.md"):
        (folder / name).write_text("The kiln is fired on Fridays.")
    item = {"content": "Clay is wet.", "document_id": "studio/clay.md", "metadata": {"file_name": "clay.md"}}
    server.call("POST", "folders/memories", {"items": [item]})
    page.goto("/banks/folders/documents")
    page.get_by_label("Or a whole folder").set_input_files(folder)
    expect(page.get_by_text("1 missing, 1 retained, 2 skipped")).to_be_visible()
    expect(page.get_by_text("check that it is the right one")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Retire what is missing").click()
    expect(page.get_by_role("row", name="studio/clay.md")).to_contain_text("retired")
    page.goto("/banks/folders/documents?retired")
    page.get_by_role("link", name="studio/clay.md").click()
    page.get_by_role("link", name="Delete…").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Erase")
