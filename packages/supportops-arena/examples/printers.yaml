version: 1
name: printers
title: Office printing
step_limit: 10
escalation_after: 2

targets:
  restart_service: [print_spooler]
  reconfigure_client: [printer_driver, printer_port]
  escalate_ticket: [facilities]

symptoms:
  nothing_prints:
    tickets:
      train:
        - "I sent a contract to the {site} printer three times and nothing came out."
        - "{name} cannot print from {hostname}."
    diagnostics:
      inspect_logs:
        quiet: {odds: 0.9, train: "INFO PrintService 800: job queued"}
        crash: {odds: 0.05, train: "ERROR Service Control Manager 7031: the spooler ended"}
        render: {odds: 0.05, train: "ERROR PrintService 372: the driver could not render page 1"}
      inspect_network:
        answers: {odds: 0.95, train: "The printer answers at the address that the laptop uses."}
        moved: {odds: 0.05, train: "The laptop sends to port 10.20.5.8; nothing is there now."}
      query_device_status:
        ready: {odds: 0.93, train: "The printer's panel says Ready."}
        tray_error: {odds: 0.07, train: "The printer's panel shows error 13.20, rear door."}
      contact_user_for_info:
        only_me: {odds: 0.85, train: '"The others seem to be printing fine."'}
        everyone: {odds: 0.15, train: '"Nobody on this floor can print."'}
    causes:
      spooler_crashed:
        title: The laptop's print spooler has crashed
        weight: 3
        fixed_by: restart_service print_spooler
        signs: {crash: 0.9}
      corrupt_driver:
        title: The printer driver is corrupt
        weight: 2
        fixed_by: reconfigure_client printer_driver
        signs: {render: 0.85}
      old_address:
        title: The printer has a new address
        weight: 2
        fixed_by: reconfigure_client printer_port
        signs: {moved: 0.9, everyone: 0.5}
      paper_jam:
        title: Paper is jammed deep inside the printer
        weight: 3
        team: facilities
        signs: {tray_error: 0.9, everyone: 0.85}
