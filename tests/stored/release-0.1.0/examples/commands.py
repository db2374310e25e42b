from widesvm import assess, load_model, read_study, save_assessment, save_model, write_report

table = read_study("my_data.csv", groups="patient")
result = assess(table.X, table.y, "panel", table.groups, n_jobs=-1)  # or any PanelSVC or MDSHSVC
result.summary, result.panel, result.predictions, result.model

result.model.codings_ = table.codings  # so that `predict` can read text such as yes/no
save_assessment(result, "results")
write_report("results")

save_model(result.model, "panel.npz")  # also ExactSVC and SGDSVC
load_model("panel.npz").predict(table.X)
